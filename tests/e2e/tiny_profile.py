"""Profiles whose event count tells one from another."""


def tiny_profile(events, padding=0, name=b"work"):
    """`padding` adds that many bytes in a field that readers skip."""
    line = _field(2, b"main") + b"".join(
        _field(4, b"\x08\x01\x10" + _varint(1000 * index) + b"\x18\x64") for index in range(events)
    )
    metadata = b"\x08\x01" + _field(2, b"\x08\x01" + _field(2, name))
    plane = _field(2, b"/host:CPU") + _field(3, line) + _field(4, metadata)
    filler = (bytes(range(251)) * (padding // 251 + 1))[:padding]
    return _field(1, plane + _field(15, filler))


def _field(number, content):
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _varint(number):
    rest = number >> 7
    return bytes([number & 0x7F | 0x80]) + _varint(rest) if rest else bytes([number])
