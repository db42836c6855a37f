/*
 * Usage: gpu-metrics REVISION CYCLES VIDEO_PERCENT BUSY_PERCENT...
 *
 * Prints version 1.REVISION of amdgpu's file gpu_metrics, laid out by the kernel's own header. The
 * card has eight cores and four video engines, cut into one partition for each BUSY_PERCENT. It has
 * worked so for CYCLES milliseconds, and used 5 J. Only the last video engine works. Its cores
 * run at 1,700 MHz, and its last xGMI link reads 2 MiB in a cycle and writes 1.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
#include <kgd_pp_interface.h>

static unsigned revision, partitions, video, busy[NUM_XCP], mean;
static u64 cycles;

#define START(minor)                                                                   \
  struct gpu_metrics_v1_##minor table;                                                 \
  memset(&table, 0xFF, sizeof table);                                                  \
  table.common_header = (struct metrics_table_header){sizeof table, 1, minor};         \
  table.energy_accumulator = 5 << 16;                                                  \
  table.system_clock_counter = cycles * 1000000;                                       \
  table.gfx_activity_acc = mean * cycles

#define LINKS                                                    \
  table.current_gfxclk[0] = 1700;                                \
  table.xgmi_read_data_acc[NUM_XGMI_LINKS - 1] = 2048 * cycles;  \
  table.xgmi_write_data_acc[NUM_XGMI_LINKS - 1] = 1024 * cycles

#define PRINT return fwrite(&table, sizeof table, 1, stdout) != 1

#define OLDEST(minor)                  \
  case minor: {                        \
    START(minor);                      \
    table.average_mm_activity = video; \
    table.current_gfxclk = 1700;       \
    PRINT;                             \
  }

#define WHOLE(minor)                         \
  case minor: {                              \
    START(minor);                            \
    LINKS;                                   \
    table.vcn_activity[NUM_VCN - 1] = video; \
    PRINT;                                   \
  }

/* Each partition's cores are listed from 0. */
#define PARTITIONED(minor)                                                  \
  case minor: {                                                             \
    START(minor);                                                           \
    LINKS;                                                                  \
    table.accumulation_counter = cycles;                                    \
    table.num_partition = partitions;                                       \
    for (unsigned at = 0; at < partitions; at++) {                          \
      table.xcp_stats[at].vcn_busy[0] = at == partitions - 1 ? video : 0;   \
      for (unsigned core = 0; core < MAX_XCC / partitions; core++) {        \
        table.xcp_stats[at].gfx_busy_inst[core] = busy[at];                 \
        table.xcp_stats[at].gfx_busy_acc[core] = busy[at] * cycles;         \
      }                                                                     \
    }                                                                       \
    PRINT;                                                                  \
  }

static char tagged[4096];
static size_t tagged_bytes = sizeof(struct gpu_metrics_v1_9);
static int attributes;

#define ATTRIBUTE(id, bits, ...)                                                                     \
  do {                                                                                               \
    uint##bits##_t values[] = {__VA_ARGS__};                                                         \
    u64 tag = AMDGPU_METRICS_ENC_ATTR(AMDGPU_METRICS_UNIT_PERCENT, AMDGPU_METRICS_TYPE_U##bits,      \
                                      AMDGPU_METRICS_ATTR_ID_##id, sizeof values / sizeof *values);  \
    memcpy(tagged + tagged_bytes, &tag, sizeof tag);                                                 \
    memcpy(tagged + tagged_bytes + sizeof tag, values, sizeof values);                               \
    tagged_bytes += sizeof tag + sizeof values;                                                      \
    attributes++;                                                                                    \
  } while (0)

#define CORE(number, factor) busy[number * partitions / MAX_XCC] * factor
#define CORES(factor) \
  CORE(0, factor), CORE(1, factor), CORE(2, factor), CORE(3, factor), CORE(4, factor), CORE(5, factor), CORE(6, factor), CORE(7, factor)

/* The driver packs the attributes, and lists the cores and engines of the whole card. */
static int print_tagged(void) {
  ATTRIBUTE(TEMPERATURE_HOTSPOT, 16, 50);
  ATTRIBUTE(ENERGY_ACCUMULATOR, 64, 5 << 16);
  ATTRIBUTE(SYSTEM_CLOCK_COUNTER, 64, cycles * 1000000);
  ATTRIBUTE(ACCUMULATION_COUNTER, 64, cycles);
  ATTRIBUTE(PPT_RESIDENCY_ACC, 64, cycles);
  ATTRIBUTE(GFX_ACTIVITY_ACC, 32, mean * cycles);
  ATTRIBUTE(XGMI_READ_DATA_ACC, 64, 0, 2048 * cycles);
  ATTRIBUTE(XGMI_WRITE_DATA_ACC, 64, 0, 1024 * cycles);
  ATTRIBUTE(CURRENT_GFXCLK, 16, 1700, 1700);
  ATTRIBUTE(GFX_BUSY_INST, 32, CORES(1));
  ATTRIBUTE(JPEG_BUSY, 16, 0, 0, 0, 0, UINT16_MAX);
  ATTRIBUTE(VCN_BUSY, 16, 0, 0, 0, video);
  ATTRIBUTE(GFX_BUSY_ACC, 64, CORES(cycles));
  struct gpu_metrics_v1_9 start = {.common_header = {tagged_bytes, 1, 9}, .attr_count = attributes};
  memcpy(tagged, &start, sizeof start);
  return fwrite(tagged, tagged_bytes, 1, stdout) != 1;
}

int main(int count, char **arguments) {
  if (count < 5 || count > 4 + NUM_XCP) return 2;
  revision = atoi(arguments[1]);
  cycles = atoi(arguments[2]);
  video = atoi(arguments[3]);
  partitions = count - 4;
  for (unsigned at = 0; at < partitions; at++) mean += busy[at] = atoi(arguments[4 + at]);
  mean /= partitions;
  switch (revision) {
    OLDEST(1) OLDEST(2) OLDEST(3) WHOLE(4) WHOLE(5) PARTITIONED(6) PARTITIONED(7) PARTITIONED(8)
    case 9: return print_tagged();
  }
  return 2;
}
