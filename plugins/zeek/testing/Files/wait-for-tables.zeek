# Without this the capture would be over before the tables are read.

redef Hixdr::verdict_file = getenv("FILES") + "/verdicts.tsv";
redef Hixdr::watch_file = getenv("FILES") + "/watch.tsv";

global tables_read = 0;

event zeek_init()
	{
	suspend_processing();
	}

event Input::end_of_data(name: string, source: string) &priority=-10
	{
	if ( name != "hixdr-verdicts" && name != "hixdr-watched" )
		return;

	if ( ++tables_read == 2 )
		continue_processing();
	}
