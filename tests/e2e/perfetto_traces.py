"""Reads a .pftrace with Perfetto's own schema, by the rules of its importer."""

import zlib
from collections import defaultdict
from types import SimpleNamespace

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

INTERNED = ("event_names", "debug_annotation_names", "debug_annotation_string_values")


def packets_of(data):
    """Fails for a field that the schema lacks."""
    trace = Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    for packet in trace.packet:
        if packet.HasField("compressed_packets"):
            assert packet.ByteSize() < 512 * 1024
            yield from packets_of(zlib.decompress(packet.compressed_packets))
        else:
            yield packet


def value_of(annotation, strings):
    field = annotation.WhichOneof("value")
    return strings[annotation.string_value_iid] if "iid" in field else getattr(annotation, field)


def read_pftrace(data):
    """The slices, as `read_slices` gives them, and the file's metadata."""
    sequences, tracks, metadata, edges = {}, {}, {}, []
    for packet in packets_of(data):
        metadata |= {each.name: each.string_value for each in packet.chrome_events.metadata}
        if packet.sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
            sequences[packet.trusted_packet_sequence_id] = SimpleNamespace(
                defaults=packet.trace_packet_defaults, texts={kind: {} for kind in INTERNED}
            )
        state = sequences.get(packet.trusted_packet_sequence_id)
        for kind in INTERNED:
            for entry in getattr(packet.interned_data, kind):
                assert entry.iid not in state.texts[kind]
                state.texts[kind][entry.iid] = (
                    entry.str.decode() if "string" in kind else entry.name
                )
        if packet.HasField("track_descriptor"):
            assert packet.track_descriptor.uuid not in tracks
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        if packet.HasField("clock_snapshot"):
            trace_clock, own = packet.clock_snapshot.clocks
            assert own.is_incremental
            assert own.clock_id == state.defaults.timestamp_clock_id
            state.now = trace_clock.timestamp
        if packet.HasField("track_event"):
            state.now += packet.timestamp
            event, (names, keys, strings) = packet.track_event, state.texts.values()
            begun = event.type == TrackEvent.TYPE_SLICE_BEGIN and SimpleNamespace(
                name=names[event.name_iid],
                args={keys[a.name_iid]: value_of(a, strings) for a in event.debug_annotations},
            )
            track = event.track_uuid or state.defaults.track_event_defaults.track_uuid
            edges.append((state.now, track, begun))

    processes = {t.process.pid: t.process.process_name for t in tracks.values()}
    slices, stacks = [], defaultdict(list)
    for time, track, begun in sorted(edges, key=lambda edge: edge[0]):
        if begun:
            thread = tracks[track].thread
            begun.process, begun.thread, begun.start = (
                processes[thread.pid],
                thread.thread_name,
                time,
            )
            stacks[track].append(begun)
            slices.append(begun)
        else:
            ended = stacks[track].pop()
            ended.duration = time - ended.start
    assert not any(stacks.values())
    return slices, metadata
