"""libtraceevent's own text for a tracepoint's data, which is what perf prints."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_longlong, c_uint, c_ulong, c_ulonglong, c_void_p


class Record(ctypes.Structure):
    _fields_ = [("times", c_longlong * 3), ("record_size", c_int), ("size", c_int), ("data", c_char_p),
                ("rest", c_longlong * 4)]


class Text(ctypes.Structure):
    _fields_ = [("buffer", POINTER(ctypes.c_char)), ("room", c_uint), ("size", c_uint), ("rest", c_uint * 4)]


class Traceevent:
    """One format, as the library reads it. It trusts the format and the data."""

    def __init__(self, format_text, big_endian=False, strings=None):
        self.library = library = ctypes.CDLL("libtraceevent.so.1")
        library.tep_alloc.restype = library.tep_get_first_event.restype = c_void_p
        library.tep_set_loglevel(0)
        self.handle = c_void_p(library.tep_alloc())
        library.tep_set_long_size(self.handle, 8)
        library.tep_set_file_bigendian(self.handle, int(big_endian))
        for address, text in (strings or {}).items():
            library.tep_register_print_string(self.handle, f'"{text}"'.encode(), c_ulonglong(address))
        encoded = format_text.encode()
        library.tep_parse_event(self.handle, encoded, c_ulong(len(encoded)), b"test")

    def _printed(self, print_to):
        text = Text()
        self.library.trace_seq_init(byref(text))
        print_to(byref(text))
        printed = text.buffer[:text.size]
        self.library.trace_seq_destroy(byref(text))
        return printed

    def text(self, data):
        record = Record(size=len(data), data=data)
        return self._printed(
            lambda text: self.library.tep_print_event(self.handle, text, byref(record), b"%s", b"INFO"))

    def raw_text(self, data):
        """Each field's name and value, as with --raw-trace."""
        event = c_void_p(self.library.tep_get_first_event(self.handle))
        return self._printed(lambda text: self.library.tep_print_fields(text, data, len(data), event))
