@load ./fields
@load ./tables
@load ./notices
@load ./tags
