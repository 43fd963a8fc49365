import pytest

from tensorcourse.text import decode

TEXT = '{"Größe": "“5” – €"}\n'


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_saved_text_is_read_back(encoding):
    assert decode(TEXT.encode(encoding)).text == TEXT


def test_no_bytes_are_an_error_or_a_warning(caplog):
    assert [decode(content).text for content in (b"", b"a\x81b")] == ["", "a\x81b"]
    assert caplog.records == []
