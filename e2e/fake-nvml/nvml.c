/*
 * A stand-in for libnvidia-ml.so.1, compiled against the vendor's header so that a wrong layout,
 * constant or symbol in the binding fails a test. The folder named by FAKE_NVML describes the node:
 *
 *   gpus          a line for each GPU, in NVML's order: MINOR UUID
 *   load.MINOR    loads, each FROM_MS PERIOD_MS BUSY_MS MEMORY_MIB. From FROM_MS on, the GPU is busy
 *                 for the first BUSY_MS of each period, whatever earlier loads had planned for that
 *                 time. It draws 60 W, or 360 W.
 *   pids.MINOR    the ids of the processes that use it; those that have ended are left out
 *   draws.MINOR   the same for those that only draw
 *   work.MINOR    processes with loads of their own, each PID FROM_MS TO_MS PERCENT MEMORY_MIB
 *   slices.MINOR  switches MIG on. A line for each slice: UUID INSTANCE COMPUTE SIZE COMPUTE_SIZE.
 *                 Its load and its processes are in load.MINOR-INSTANCE and pids.MINOR-INSTANCE.
 *   xids.MINOR    errors to report, each XID INSTANCE; -1 is the whole card, and -2 the first one
 *   ecc.MINOR     the count of uncorrected errors
 *   quirks.MINOR  any of: lost, lost-until-init, hang, unkillable, crash, nonsense, garbled, hot,
 *                 no-ring, no-energy, no-utilization, no-gpm, unified, small-kernels, mps, no-gaps,
 *                 decodes (its loads run on the video decoder alone), blind (the utilization reads 0),
 *                 numa, newest (the older call for each process's work fails), cached-slices
 *
 * Without the file gpus, the driver is not loaded; while it is, that file has a shared lock. Energy
 * counts from the time that it was written. With OLD_DRIVER, the newer functions are left out.
 */
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAX_GPUS 64
#define MAX_LOADS 256
#define MAX_SLICES 7
#define MAX_WORK 32
#define WINDOW_MS 167
#define RING_ENTRIES 71
#define MIB (1ULL << 20)
#define TOTAL_BYTES (81920 * MIB)
#define RESERVED_BYTES (512 * MIB)

struct load {
  long long from_ms, period_ms, busy_ms, memory_mib;
};

struct work {
  long long pid, from_ms, to_ms, percent, memory_mib;
};

/* A card, or with a parent a slice. */
struct nvmlDevice_st {
  unsigned minor, instance, compute, size, compute_size;
  nvmlDevice_t parent, slices;
  char name[24], uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE], quirks[128];
  struct load loads[MAX_LOADS];
  struct work work[MAX_WORK];
  int load_count, work_count, slice_count, is_lost;
  long long read_ms;
};

struct nvmlEventSet_st {
  nvmlDevice_t gpu;
  long told_bytes;
};

static struct nvmlDevice_st gpus[MAX_GPUS];
static unsigned gpu_count;
static long long loaded_ms;

static long long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static FILE *open_file(const char *kind, nvmlDevice_t gpu) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s%s", getenv("FAKE_NVML"), kind, gpu ? gpu->name : "");
  return fopen(path, "re");
}

static int has(nvmlDevice_t gpu, const char *quirk) {
  return strstr((gpu->parent ? gpu->parent : gpu)->quirks, quirk) != NULL;
}

static void read_loads(nvmlDevice_t gpu) {
  FILE *file = open_file("load.", gpu);
  gpu->load_count = 0;
  for (struct load next; file && gpu->load_count < MAX_LOADS &&
                         fscanf(file, "%lld %lld %lld %lld", &next.from_ms, &next.period_ms,
                                &next.busy_ms, &next.memory_mib) == 4;) {
    while (gpu->load_count && gpu->loads[gpu->load_count - 1].from_ms > next.from_ms) gpu->load_count--;
    gpu->loads[gpu->load_count++] = next;
  }
  if (file) fclose(file);
}

static void read_work(nvmlDevice_t gpu) {
  FILE *file = open_file("work.", gpu);
  gpu->work_count = 0;
  for (struct work *next = gpu->work; file && gpu->work_count < MAX_WORK; next++, gpu->work_count++) {
    if (fscanf(file, "%lld %lld %lld %lld %lld", &next->pid, &next->from_ms, &next->to_ms,
               &next->percent, &next->memory_mib) != 5)
      break;
  }
  if (file) fclose(file);
}

static void read_slices(nvmlDevice_t gpu) {
  FILE *file = open_file("slices.", gpu);
  gpu->slice_count = file ? 0 : -1;
  if (!file) return;
  if (!gpu->slices) gpu->slices = calloc(MAX_SLICES, sizeof *gpu);
  for (nvmlDevice_t slice = gpu->slices; gpu->slice_count < MAX_SLICES; slice++, gpu->slice_count++) {
    if (fscanf(file, "%95s %u %u %u %u", slice->uuid, &slice->instance, &slice->compute, &slice->size,
               &slice->compute_size) != 5)
      break;
    slice->parent = gpu;
    snprintf(slice->name, sizeof slice->name, "%u-%u", gpu->minor, slice->instance);
    read_loads(slice);
  }
  fclose(file);
}

/* Reads the files once for a burst of calls, so that a benchmark measures its caller. */
static void refresh(nvmlDevice_t gpu) {
  if (gpu->parent || now_ms() - gpu->read_ms < 10) return;
  gpu->read_ms = now_ms();
  FILE *file = open_file("quirks.", gpu);
  if (!file || !fgets(gpu->quirks, sizeof gpu->quirks, file)) gpu->quirks[0] = 0;
  if (file) fclose(file);
  read_loads(gpu);
  read_work(gpu);
  if (!has(gpu, "cached-slices") || !gpu->slices) read_slices(gpu);
}

/*
 * A parent cannot reap a process that another traces, so to it this one outlives any kill, as with a
 * thread that is stuck in the kernel. That lasts as long as the quirk does.
 */
static void become_unkillable(nvmlDevice_t gpu) {
  pid_t caller = getpid();
  if (fork() != 0) return;
  for (int descriptor = 0; descriptor < 64; descriptor++) close(descriptor);
  ptrace(PTRACE_SEIZE, caller, 0, 0);
  for (; has(gpu, "unkillable"); refresh(gpu)) usleep(50000);
  _exit(0);
}

static nvmlReturn_t enter(nvmlDevice_t gpu, const char *unsupported_with) {
  refresh(gpu);
  if (has(gpu, "unkillable")) become_unkillable(gpu);
  for (; has(gpu, "hang") || has(gpu, "unkillable"); refresh(gpu)) usleep(50000);
  if (has(gpu, "crash")) abort();
  gpu->is_lost |= has(gpu, "lost-until-init");
  if (has(gpu, "lost") || gpu->is_lost) return NVML_ERROR_GPU_IS_LOST;
  return unsupported_with && has(gpu, unsupported_with) ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

static int is_sliced(nvmlDevice_t gpu) { return gpu->parent || gpu->slice_count >= 0; }

#define ENTER(gpu, unsupported_with)                    \
  do {                                                  \
    nvmlReturn_t status = enter(gpu, unsupported_with); \
    if (status != NVML_SUCCESS) return status;          \
  } while (0)

static double worked_until_ms(const struct work *work, long long time_ms) {
  long long until_ms = time_ms < work->to_ms ? time_ms : work->to_ms;
  return until_ms > work->from_ms ? (until_ms - work->from_ms) * work->percent / 100.0 : 0;
}

static double busy_until_ms(nvmlDevice_t gpu, long long time_ms) {
  double busy_ms = 0;
  for (int i = 0; i < gpu->work_count; i++) busy_ms += worked_until_ms(&gpu->work[i], time_ms);
  for (int i = 0; !gpu->parent && i < gpu->slice_count; i++)
    busy_ms += busy_until_ms(&gpu->slices[i], time_ms) * gpu->slices[i].compute_size / MAX_SLICES;
  for (int i = 0; i < gpu->load_count && gpu->loads[i].from_ms < time_ms; i++) {
    const struct load *load = &gpu->loads[i];
    int is_over = i + 1 < gpu->load_count && load[1].from_ms < time_ms;
    long long span_ms = (is_over ? load[1].from_ms : time_ms) - load->from_ms;
    long long rest_ms = span_ms % load->period_ms;
    busy_ms += span_ms / load->period_ms * load->busy_ms;
    busy_ms += rest_ms < load->busy_ms ? rest_ms : load->busy_ms;
  }
  return busy_ms;
}

static unsigned load_percent(nvmlDevice_t gpu, long long window) {
  static const unsigned nonsense[] = {50, 50, 4294967295u, 50, 150000};
  if (has(gpu, "nonsense")) return nonsense[window % 5];
  long long end_ms = window * WINDOW_MS;
  return (busy_until_ms(gpu, end_ms) - busy_until_ms(gpu, end_ms - WINDOW_MS)) * 100 / WINDOW_MS + 0.5;
}

static unsigned percent(nvmlDevice_t gpu, nvmlSamplingType_t type, long long window) {
  if (type == NVML_DEC_UTILIZATION_SAMPLES) return has(gpu, "decodes") ? load_percent(gpu, window) : 0;
  if (has(gpu, "decodes") || has(gpu, "blind")) return 0;
  return load_percent(gpu, window) / (type == NVML_GPU_UTILIZATION_SAMPLES ? 1 : 2);
}

static unsigned long long used_bytes(nvmlDevice_t gpu) {
  int i = gpu->load_count;
  while (i > 0 && gpu->loads[i - 1].from_ms > now_ms()) i--;
  return i ? gpu->loads[i - 1].memory_mib * MIB : 0;
}

static int lives(long long pid) { return getsid(pid) >= 0; }

static unsigned long long all_used_bytes(nvmlDevice_t gpu) {
  unsigned long long bytes = used_bytes(gpu);
  for (int i = 0; i < gpu->work_count; i++) bytes += lives(gpu->work[i].pid) * gpu->work[i].memory_mib * MIB;
  return has(gpu, "nonsense") ? ~0ULL : bytes;
}

static unsigned long long total_bytes(nvmlDevice_t gpu) {
  return gpu->parent ? TOTAL_BYTES / 8 * (gpu->size < 3 ? gpu->size : gpu->size == 7 ? 8 : 4) : TOTAL_BYTES;
}

nvmlReturn_t nvmlInit(void) {
  puts("a banner, as some drivers print");
  fflush(stdout);
  FILE *file = getenv("FAKE_NVML") ? open_file("gpus", NULL) : NULL;
  if (!file) return NVML_ERROR_DRIVER_NOT_LOADED;
  struct stat written;
  fstat(fileno(file), &written);
  loaded_ms = written.st_mtime * 1000LL;
  while (gpu_count < MAX_GPUS &&
         fscanf(file, "%u %95s", &gpus[gpu_count].minor, gpus[gpu_count].uuid) == 2) {
    snprintf(gpus[gpu_count].name, sizeof gpus->name, "%u", gpus[gpu_count].minor);
    gpu_count++;
  }
  flock(fileno(file), LOCK_SH);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount(unsigned *count) {
  *count = gpu_count;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *gpu) {
  if (index >= gpu_count) return NVML_ERROR_INVALID_ARGUMENT;
  ENTER(&gpus[index], NULL);
  char file[32];
  snprintf(file, sizeof file, "/dev/nvidia%u", gpus[index].minor);
  if (access(file, F_OK) == 0 && access(file, R_OK | W_OK) != 0) return NVML_ERROR_NO_PERMISSION;
  *gpu = &gpus[index];
  return NVML_SUCCESS;
}

static nvmlReturn_t copy(char *to, unsigned length, const char *text) {
  return (unsigned)snprintf(to, length, "%s", text) < length ? NVML_SUCCESS
                                                             : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t gpu, char *uuid, unsigned length) {
  return copy(uuid, length, gpu->uuid);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t gpu, char *name, unsigned length) {
  ENTER(gpu, NULL);
  char text[64] = "Simulated H100";
  if (gpu->parent) snprintf(text, sizeof text, "Simulated H100 MIG %ug.%llugb", gpu->size, total_bytes(gpu) >> 30);
  return copy(name, length, text);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t gpu, unsigned *minor) {
  *minor = gpu->minor;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t gpu, nvmlUtilization_t *rates) {
  ENTER(gpu, "no-utilization");
  if (is_sliced(gpu)) return NVML_ERROR_NOT_SUPPORTED;
  rates->gpu = percent(gpu, NVML_GPU_UTILIZATION_SAMPLES, now_ms() / WINDOW_MS);
  rates->memory = rates->gpu / 2;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetDecoderUtilization(nvmlDevice_t gpu, unsigned *value, unsigned *period_us) {
  ENTER(gpu, "no-utilization");
  if (is_sliced(gpu)) return NVML_ERROR_NOT_SUPPORTED;
  *value = percent(gpu, NVML_DEC_UTILIZATION_SAMPLES, now_ms() / WINDOW_MS);
  *period_us = WINDOW_MS * 1000;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t gpu, nvmlSamplingType_t type,
                                  unsigned long long last_seen_us, nvmlValueType_t *value_type,
                                  unsigned *count, nvmlSample_t *samples) {
  ENTER(gpu, "no-ring");
  ENTER(gpu, "no-utilization");
  if (is_sliced(gpu) || (type != NVML_GPU_UTILIZATION_SAMPLES && type != NVML_MEMORY_UTILIZATION_SAMPLES &&
                         type != NVML_DEC_UTILIZATION_SAMPLES))
    return NVML_ERROR_NOT_SUPPORTED;
  unsigned filled = 0;
  long long newest = now_ms() / WINDOW_MS;
  for (long long window = newest - RING_ENTRIES + 1; window <= newest; window++) {
    unsigned long long end_us = window * WINDOW_MS * 1000;
    if (end_us <= last_seen_us) continue;
    if (filled == *count) return NVML_ERROR_INSUFFICIENT_SIZE;
    /* The driver leaves the rest of the union as it finds it. */
    memset(&samples[filled], 0xAB, sizeof *samples);
    samples[filled].timeStamp = end_us;
    samples[filled++].sampleValue.uiVal = percent(gpu, type, window);
  }
  *value_type = NVML_VALUE_TYPE_UNSIGNED_INT;
  *count = filled;
  return filled ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t gpu, unsigned long long *millijoules) {
  ENTER(gpu, "no-energy");
  long long now = now_ms();
  *millijoules = 60 * (now - loaded_ms) + 300 * busy_until_ms(gpu, now);
  if (has(gpu, "nonsense")) *millijoules = now % 3 ? now * now : 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t gpu, unsigned *milliwatts) {
  ENTER(gpu, NULL);
  long long now = now_ms();
  *milliwatts = 60000 + 300 * (busy_until_ms(gpu, now) - busy_until_ms(gpu, now - 1000));
  if (has(gpu, "nonsense")) *milliwatts = ~0u;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t gpu, unsigned *milliwatts) {
  ENTER(gpu, NULL);
  *milliwatts = 400000;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t gpu, nvmlClockType_t type, unsigned *mhz) {
  ENTER(gpu, NULL);
  *mhz = has(gpu, "nonsense") ? ~0u : type == NVML_CLOCK_SM ? 1485 : 2619;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t gpu, nvmlClockType_t type, unsigned *mhz) {
  ENTER(gpu, NULL);
  *mhz = type == NVML_CLOCK_SM ? 1980 : 2619;
  return NVML_SUCCESS;
}

/* While it is busy, a card sends 2,000 MiB a second over all its links, and receives 3,000. */
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t gpu, int count, nvmlFieldValue_t *fields) {
  ENTER(gpu, NULL);
  for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
    int mib_per_ms = field->fieldId == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX   ? 2
                     : field->fieldId == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX ? 3
                                                                               : 0;
    field->nvmlReturn = mib_per_ms ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
    field->value.ullVal = busy_until_ms(gpu, now_ms()) * mib_per_ms * 1024 / (field->scopeId == ~0u ? 1 : 12);
  }
  return NVML_SUCCESS;
}

/* A card under load is at its power cap, which is no fault. */
static nvmlReturn_t slowdowns(nvmlDevice_t gpu, unsigned long long *reasons) {
  ENTER(gpu, NULL);
  *reasons = nvmlClocksEventReasonSwPowerCap;
  if (has(gpu, "hot")) *reasons |= nvmlClocksEventReasonSwThermalSlowdown;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t gpu, unsigned long long *reasons) {
  return slowdowns(gpu, reasons);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t gpu, nvmlMemory_t *memory) {
  ENTER(gpu, "unified");
  memory->total = total_bytes(gpu);
  memory->used = all_used_bytes(gpu) + RESERVED_BYTES;
  memory->free = memory->total - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t gpu, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long *count) {
  ENTER(gpu, NULL);
  if (type != NVML_MEMORY_ERROR_TYPE_UNCORRECTED || counter != NVML_VOLATILE_ECC)
    return NVML_ERROR_INVALID_ARGUMENT;
  FILE *file = open_file("ecc.", gpu);
  if (!file || fscanf(file, "%llu", count) != 1) *count = 0;
  if (file) fclose(file);
  return NVML_SUCCESS;
}

/* Ten degrees apart from the newer call, so that a test sees which one answered. */
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t gpu, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius) {
  ENTER(gpu, NULL);
  if (sensor != NVML_TEMPERATURE_GPU) return NVML_ERROR_INVALID_ARGUMENT;
  *celsius = 50 + gpu->minor;
  return NVML_SUCCESS;
}

static unsigned list_workers(nvmlDevice_t gpu, unsigned room, nvmlProcessInfo_v1_t *processes) {
  unsigned filled = 0;
  for (struct work *work = gpu->work; work < gpu->work + gpu->work_count && filled < room; work++) {
    if (lives(work->pid)) processes[filled++] = (nvmlProcessInfo_v1_t){work->pid, work->memory_mib * MIB};
  }
  return filled;
}

/* The header gives these names to the newest versions, and the driver still has the first under them. */
#undef nvmlDeviceGetComputeRunningProcesses
#undef nvmlDeviceGetMPSComputeRunningProcesses
#undef nvmlDeviceGetGraphicsRunningProcesses

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t gpu, unsigned *count,
                                                   nvmlProcessInfo_v1_t *processes) {
  ENTER(gpu, NULL);
  FILE *file = open_file("draws.", gpu);
  unsigned filled = 0;
  for (unsigned pid; file && filled < *count && fscanf(file, "%u", &pid) == 1;) {
    if (lives(pid)) processes[filled++] = (nvmlProcessInfo_v1_t){pid, MIB};
  }
  if (file) fclose(file);
  *count = filled;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t gpu, unsigned *count,
                                                  nvmlProcessInfo_v1_t *processes) {
  ENTER(gpu, NULL);
  FILE *file = open_file("pids.", gpu);
  unsigned filled = has(gpu, "mps") ? 0 : list_workers(gpu, *count, processes);
  for (unsigned pid; file && filled < *count && fscanf(file, "%u", &pid) == 1;) {
    if (lives(pid)) processes[filled++] = (nvmlProcessInfo_v1_t){pid, used_bytes(gpu)};
  }
  if (file) fclose(file);
  /* What a caller finds whose records are smaller than the driver's. */
  if (has(gpu, "garbled") && filled > 1) processes[1].pid = ~0u;
  *count = filled;
  return NVML_SUCCESS;
}

/* Under MPS, all work is its server's, for which process 1 stands. */
static nvmlReturn_t list_work(nvmlDevice_t gpu, nvmlProcessUtilizationSample_t *samples, unsigned *count,
                              unsigned long long last_seen_us) {
  ENTER(gpu, NULL);
  if (is_sliced(gpu)) return NVML_ERROR_NOT_SUPPORTED;
  long long to_ms = now_ms() / WINDOW_MS * WINDOW_MS, from_ms = last_seen_us / 1000;
  if (from_ms < to_ms - RING_ENTRIES * WINDOW_MS) from_ms = to_ms - RING_ENTRIES * WINDOW_MS;
  unsigned filled = 0;
  for (struct work *work = gpu->work; work < gpu->work + gpu->work_count && filled < *count; work++) {
    double worked_ms = worked_until_ms(work, to_ms) - worked_until_ms(work, from_ms);
    unsigned share = worked_ms > 0 ? worked_ms * 100 / (to_ms - from_ms) + 0.5 : 0;
    if (worked_ms > 0)
      samples[filled++] = (nvmlProcessUtilizationSample_t){.pid = has(gpu, "mps") ? 1 : work->pid,
                                                           .timeStamp = to_ms * 1000,
                                                           .smUtil = has(gpu, "decodes") ? 0 : share,
                                                           .decUtil = has(gpu, "decodes") ? share : 0};
  }
  *count = filled;
  return filled ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t gpu, nvmlProcessUtilizationSample_t *samples,
                                             unsigned *count, unsigned long long last_seen_us) {
  ENTER(gpu, "newest");
  return list_work(gpu, samples, count, last_seen_us);
}

#ifndef OLD_DRIVER
#include "newer.c"
#include "slurm.c"
#endif
