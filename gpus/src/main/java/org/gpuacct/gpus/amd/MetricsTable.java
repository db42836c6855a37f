package org.gpuacct.gpus.amd;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.StructLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The fields of {@code gpu_metrics}. A table of an unknown version, or of another size than its
 * version has, gives none. Values of all ones are not filled in, and are left out.
 */
final class MetricsTable {
  private static final int TAGGED = 9;
  private static final Map<Integer, StructLayout> LAYOUTS = new ConcurrentHashMap<>();
  private static final Map<String, MetricsField> FIELDS =
      Stream.of(MetricsField.values())
          .collect(Collectors.toMap(MetricsField::name, field -> field));

  private final Map<MetricsField, List<Long>> ofCard = new EnumMap<>(MetricsField.class);
  private final List<Map<MetricsField, List<Long>>> ofPartitions = new ArrayList<>();
  private final ByteBuffer bytes;
  private int size;
  private int format;
  private int revision;

  MetricsTable(byte[] table) {
    bytes = ByteBuffer.wrap(table).order(ByteOrder.LITTLE_ENDIAN);
    if (table.length < Integer.BYTES) {
      return;
    }
    size = Short.toUnsignedInt(bytes.getShort());
    format = bytes.get();
    revision = bytes.get();
    if (format != 1 || size > table.length) {
      return;
    }
    if (revision == TAGGED) {
      readTagged();
    } else if (revision >= MetricsLayouts.FIRST && revision <= MetricsLayouts.LAST) {
      StructLayout layout = LAYOUTS.computeIfAbsent(revision, MetricsLayouts::of);
      if (layout.byteSize() == size) {
        bytes.rewind();
        read(layout, ofCard);
      }
    }
  }

  int format() {
    return format;
  }

  String version() {
    return size == 0
        ? "is missing"
        : "is of version " + format + "." + revision + " with " + size + " bytes";
  }

  /** Also the values of all its partitions. */
  List<Long> ofCard(MetricsField field) {
    List<Long> all = new ArrayList<>(ofCard.getOrDefault(field, List.of()));
    ofPartitions.forEach(partition -> all.addAll(partition.getOrDefault(field, List.of())));
    return all;
  }

  /**
   * Version 1.9 lists the whole card's cores and engines, of which each partition has the next so
   * many. Where there are fewer than partitions, neighbours share one.
   */
  List<Long> ofPartition(MetricsField field, int number, int count) {
    if (revision != TAGGED) {
      return number < ofPartitions.size()
          ? ofPartitions.get(number).getOrDefault(field, List.of())
          : List.of();
    }
    List<Long> all = ofCard(field);
    return number < count
        ? all.subList(number * all.size() / count, Math.ceilDiv((number + 1) * all.size(), count))
        : List.of();
  }

  private void read(StructLayout struct, Map<MetricsField, List<Long>> into) {
    for (MemoryLayout member : struct.memberLayouts()) {
      int end = bytes.position() + (int) member.byteSize();
      String name = member.name().orElse("");
      MetricsField field = FIELDS.get(name);
      if (member instanceof SequenceLayout array) {
        if (field != null) {
          into.put(field, values((int) array.elementLayout().byteSize(), array.elementCount()));
        }
        while (name.equals(MetricsLayouts.PARTITIONS) && bytes.position() < end) {
          ofPartitions.add(new EnumMap<>(MetricsField.class));
          read((StructLayout) array.elementLayout(), ofPartitions.getLast());
        }
      }
      bytes.position(end);
    }
  }

  /** Each attribute is a tag, which holds its type, id and length, and then its values. */
  private void readTagged() {
    int left = size - bytes.position() < Integer.BYTES ? -1 : bytes.getInt();
    for (; left > 0 && size - bytes.position() >= Long.BYTES; left--) {
      long tag = bytes.getLong();
      long id = (tag >> 10) & 0x3FF;
      long count = tag & 0x3FF;
      // The types are an unsigned and a signed one of each width.
      int width = 1 << (((tag >> 20) & 0xF) / 2);
      if (width > Long.BYTES || count * width > size - bytes.position()) {
        break;
      }
      List<Long> values = values(width, count);
      FIELDS.values().stream()
          .filter(field -> field.attribute == id)
          .forEach(field -> ofCard.put(field, values));
    }
    if (left != 0 || bytes.position() != size) {
      ofCard.clear();
    }
  }

  private List<Long> values(int width, long count) {
    List<Long> values = new ArrayList<>();
    for (long i = 0; i < count; i++) {
      long value = 0;
      for (int place = 0; place < width; place++) {
        value |= Byte.toUnsignedLong(bytes.get()) << (Byte.SIZE * place);
      }
      if (value != -1L >>> (Long.SIZE - Byte.SIZE * width)) {
        values.add(value);
      }
    }
    return values;
  }
}
