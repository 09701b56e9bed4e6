"""Compare what a tool should have of hixdr with what it has, so that installing and removing can both be run twice."""

from dataclasses import dataclass, field
from pathlib import Path

from hixdr.install.edits import Edit
from hixdr.install.record import Record, checksum
from hixdr.install.tool import Block, File, Folder, Tool


@dataclass
class Plan:
    tool: Tool
    record: Record
    edits: list[Edit] = field(default_factory=list)
    folders: list[Folder] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # Once it has been carried out.
    backup: Path | None = None
    checked: bool = False


def installation(tool: Tool, old: Record) -> Plan:
    machine, files = tool.machine, tool.files()
    plan = Plan(tool, Record(choices=tool.choices))
    for folder in tool.folders():
        if not machine.real(folder.path).exists():
            plan.folders.append(folder)
        plan.edits += [_new(file) for file in folder.files if not machine.real(file.path).exists()]
    for file in files:
        _put_file(plan, file, old)
    for block in tool.blocks():
        _put_block(plan, block, old)
    _remove_files(plan, {path: written for path, written in old.files.items() if path not in plan.record.files})
    missing = (folder for file in files for folder in file.path.parents if not machine.real(folder).exists())
    plan.record.folders = sorted({*old.folders, *map(str, missing)})
    return plan


def removal(tool: Tool, old: Record) -> Plan:
    plan = Plan(tool, old)
    for block in tool.blocks():
        _cut_block(plan, block, old)
    # Without a record, a file is still known by its text.
    _remove_files(plan, old.files or {str(file.path): checksum(file.text) for file in tool.files()})
    return plan


def _new(file: File) -> Edit:
    return Edit(file.path, None, file.text, file.owner, file.mode)


def _put_file(plan: Plan, file: File, old: Record) -> None:
    key, present = str(file.path), plan.tool.machine.read(file.path)
    plan.record.files[key] = checksum(file.text)
    if present is None:
        plan.edits.append(_new(file))
    elif checksum(present) == checksum(file.text):
        pass
    elif checksum(present) == old.files.get(key):
        plan.edits.append(Edit(file.path, present, file.text))
    else:
        plan.remarks.append(
            f"{key} has your edits, and stays as it is. For hixdr's version, remove it and install again."
        )


def _remove_files(plan: Plan, checksums: dict[str, str]) -> None:
    for key, written in checksums.items():
        if (present := plan.tool.machine.read(Path(key))) is None:
            continue
        if checksum(present) == written:
            plan.edits.append(Edit(Path(key), present, None))
        else:
            plan.remarks.append(f"{key} has your edits, and stays. Remove it when you no longer need them.")


def _put_block(plan: Plan, block: Block, old: Record) -> None:
    if not block.body:
        _cut_block(plan, block, old)
        return
    key, present = str(block.path), plan.tool.machine.read(block.path)
    wanted = block.put(present or "")
    plan.record.blocks[key] = checksum(block.within(wanted))
    if present is None:
        plan.edits.append(Edit(block.path, None, wanted + "\n", plan.tool.machine.owner(block.path), 0o660))
    elif checksum(block.within(present)) == plan.record.blocks[key]:
        pass
    elif _is_edited(block, present, old):
        plan.record.blocks[key] = old.blocks[key]
        plan.remarks.append(
            f"hixdr's block in {key} has your edits, and stays as it is. For hixdr's version, remove it with its two "
            "marks and install again."
        )
    else:
        plan.edits.append(Edit(block.path, present, wanted))


def _cut_block(plan: Plan, block: Block, old: Record) -> None:
    present = plan.tool.machine.read(block.path)
    if present is None or not block.within(present):
        return
    plan.edits.append(Edit(block.path, present, block.cut(present)))
    if _is_edited(block, present, old):
        plan.remarks.append(f"hixdr's block in {block.path} has edits of yours, which go with it. The backup has them.")


def _is_edited(block: Block, text: str, old: Record) -> bool:
    present = block.within(text)
    return bool(present) and old.blocks.get(str(block.path)) not in (None, checksum(present))
