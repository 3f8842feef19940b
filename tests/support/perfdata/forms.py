"""The three forms of a recording on disk: a file, a saved pipe, and the folder that --threads makes."""

import zstandard

from .packer import padded

MAGIC = int.from_bytes(b"PERFILE2", "little")
FILE_HEADER_SIZE, PIPE_HEADER_SIZE = 104, 16
SAMPLE, FIRST_TOOL_RECORD = 9, 64
HEADER_ATTR, HEADER_FEATURE, COMPRESSED, COMPRESSED2 = 64, 80, 81, 83
FEATURE_BUILD_ID, FEATURE_DIR_FORMAT, FEATURE_COMPRESSED, FEATURES_IN_PERF_6_12 = 2, 24, 27, 32
PIECE_SIZE = 1000  # small and odd, so that records straddle the compressed pieces


def data_bytes(pack, records, compress):
    """`compress` is None, COMPRESSED or COMPRESSED2. As in perf, the tool's own records stay plain."""
    if not compress:
        return b"".join(record.data for record in records)
    stream, parts, waiting = zstandard.ZstdCompressor().compressobj(), [], bytearray()

    def flush():
        for start in range(0, len(waiting), PIECE_SIZE):
            piece = stream.compress(waiting[start:start + PIECE_SIZE])
            piece += stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
            body = padded(pack.words(len(piece)) + piece) if compress == COMPRESSED2 else piece
            parts.append(pack.record(compress, body))
        waiting.clear()

    for record in records:
        if record.kind < FIRST_TOOL_RECORD:
            waiting += record.data
        else:
            flush()
            parts.append(record.data)
    flush()
    return b"".join(parts)


def features_of(recording, compress):
    zstd = {FEATURE_COMPRESSED: recording.pack("5I", 0, 1, 1, 2, 528384)} if compress else {}
    return {bit: body for bit, body in (recording.all_features() | zstd).items() if body is not None}


def feature_bitmap(recording, features):
    """An array of the writer's longs, which is all that tells a 32-bit writer from a 64-bit one."""
    bits, width = sum(1 << bit for bit in features), 8 * recording.word_size
    return b"".join(recording.pack("Q" if width == 64 else "I", bits >> start & (1 << width) - 1)
                    for start in range(0, 256, width))


def file_bytes(recording, records, features, compress, finished=True):
    pack, ids, attrs = recording.pack, b"", b""
    for event in recording.events:
        attrs += event.attr(pack, recording.attr_size)
        attrs += pack.words(FILE_HEADER_SIZE + len(ids), 8 * len(event.ids))
        ids += pack.words(*event.ids)
    data = data_bytes(pack, records, compress)
    attrs_at = FILE_HEADER_SIZE + len(ids)
    data_at = attrs_at + len(attrs)
    header = pack.words(MAGIC, FILE_HEADER_SIZE, recording.attr_size + 16, attrs_at, len(attrs), data_at,
                        len(data) if finished else 0, 0, 0) + feature_bitmap(recording, features)
    if not finished:
        return header + ids + attrs + data
    bodies_at, table, bodies = data_at + len(data) + 16 * len(features), b"", b""
    for _, body in sorted(features.items()):
        table += pack.words(bodies_at + len(bodies), len(body))
        bodies += body
    return header + ids + attrs + data + table + bodies


def write_file(recording, path, compress):
    path.write_bytes(file_bytes(recording, recording.records, features_of(recording, compress), compress))


def write_unfinished(recording, path, compress):
    """What a killed `perf record` leaves."""
    features = features_of(recording, compress)
    path.write_bytes(file_bytes(recording, recording.records, features, compress, finished=False))


def write_pipe(recording, path, compress):
    pack, features = recording.pack, features_of(recording, compress)
    parts = [pack.words(MAGIC, PIPE_HEADER_SIZE)]
    parts += [pack.record(HEADER_ATTR, event.attr(pack, recording.attr_size) + pack.words(*event.ids))
              for event in recording.events]
    build_ids = features.pop(FEATURE_BUILD_ID, b"")
    parts += [pack.record(HEADER_FEATURE, pack.words(bit) + padded(body))
              for bit, body in [*sorted(features.items()), (FEATURES_IN_PERF_6_12, b"")]]
    path.write_bytes(b"".join(parts) + build_ids + data_bytes(pack, recording.records, compress))


def write_directory(recording, path, compress):
    """Samples go to a file for each CPU, all else to the file with the header."""
    samples = [record for record in recording.records if record.kind == SAMPLE]
    others = [record for record in recording.records if record.kind != SAMPLE]
    features = features_of(recording, compress) | {FEATURE_DIR_FORMAT: recording.pack.words(1)}
    path.mkdir()
    (path / "data").write_bytes(file_bytes(recording, others, features, None))
    for cpu in range(1 + max((record.cpu for record in samples), default=0)):
        own = [record for record in samples if record.cpu == cpu]
        (path / f"data.{cpu}").write_bytes(data_bytes(recording.pack, own, compress))


WRITERS = {"file": write_file, "unfinished": write_unfinished, "pipe": write_pipe,
           "directory": write_directory}
