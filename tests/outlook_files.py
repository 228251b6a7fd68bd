"""Outlook messages, made when a test needs them."""

import struct

_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def item(properties, header=8, **folders):
    """A text is stored as Unicode, bytes as they are, and a whole number in the table."""
    table, streams = bytes(header), {}
    for number, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HH4xQ", 3, number, value)
        elif isinstance(value, dict):
            streams[f"__substg1.0_{number:04X}000D"] = value
        elif isinstance(value, str):
            streams[f"__substg1.0_{number:04X}001F"] = value.encode("utf-16-le")
        else:
            streams[f"__substg1.0_{number:04X}0102"] = value
    for kind, items in folders.items():
        streams |= {f"__{kind}_version1.0_#{n:08X}": each for n, each in enumerate(items)}
    return {"__properties_version1.0": table, **streams}


def compound_file(root):
    """Folders are dicts, and streams are bytes of less than 4,096."""
    entries, small, small_chain = [], bytearray(), []

    def chain(links, size, unit):
        count, first = -(-size // unit), len(links)
        links += [*range(first + 1, first + count), _END][:count]
        return first if count else _END

    def add(name, content):
        entries.append(entry := {"name": name, "next": _FREE, "child": _FREE, "at": 0, "size": 0})
        number, entry["kind"] = len(entries) - 1, 1 if isinstance(content, dict) else 2
        if isinstance(content, dict):
            for child in [add(*each) for each in content.items()]:
                entries[child]["next"], entry["child"] = entry["child"], child
        else:
            entry |= {"at": chain(small_chain, len(content), 64), "size": len(content)}
            small.extend(content + bytes(-len(content) % 64))
        return number

    def packed(entry):
        name = entry["name"].encode("utf-16-le")
        links = (_FREE, entry["next"], entry["child"], entry["at"], entry["size"])
        return struct.pack("<64sHBB3I36xIQ", name, len(name) + 2, entry["kind"], 1, *links)

    def table(links):
        return struct.pack(f"<{len(links)}I", *links) + b"\xff" * (-len(links) * 4 % 512)

    add("Root Entry", root)
    links = [0xFFFFFFFD]
    entries[0] |= {"kind": 5, "at": chain(links, len(small), 512), "size": len(small)}
    parts = [small, small_table := table(small_chain), b"".join(map(packed, entries))]
    small_at, folder_at = (chain(links, len(part), 512) for part in parts[1:])
    places = (1, folder_at, 0, 4096, small_at, len(small_table) // 512, _END, 0, 0)
    header = struct.pack("<Q16x5H10x9I", 0xE11AB1A1E011CFD0, 62, 3, 0xFFFE, 9, 6, *places)
    sectors = (part + bytes(-len(part) % 512) for part in parts)
    return header.ljust(512, b"\xff") + table(links) + b"".join(sectors)
