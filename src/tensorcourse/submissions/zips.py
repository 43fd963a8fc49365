"""Which entries of an untrusted zip can be opened safely."""

import zipfile

_ENCRYPTED_FLAG = 0x1


def why_sealed(entry: zipfile.ZipInfo) -> str:
    """Why this entry is not to be opened, or "" if it may be."""
    if entry.flag_bits & _ENCRYPTED_FLAG:
        return "it is encrypted"
    # The other methods expand without limit before zipfile checks the size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed with an unusual method"
    return ""
