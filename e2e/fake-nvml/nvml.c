/*
 * A stand-in for libnvidia-ml.so.1, compiled against the vendor's header so that a wrong layout,
 * constant or symbol in the binding fails a test. The folder named by FAKE_NVML describes the node:
 *
 *   gpus          a line for each GPU, in NVML's order: MINOR UUID
 *   load.MINOR    loads, each FROM_MS PERIOD_MS BUSY_MS MEMORY_MIB. From FROM_MS on, the GPU is busy
 *                 for the first BUSY_MS of each period, whatever earlier loads had planned for that
 *                 time. It draws 60 W, or 360 W.
 *   pids.MINOR    the ids of the processes that use it; those that have ended are left out
 *   quirks.MINOR  any of: lost, hang, crash, no-ring, no-energy, no-utilization, nonsense, old, hot
 *
 * Without the file gpus, the driver is not loaded. Energy counts from the time that it was written.
 */
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAX_GPUS 64
#define MAX_LOADS 256
#define WINDOW_MS 167
#define RING_ENTRIES 71
#define MIB (1ULL << 20)
#define TOTAL_BYTES (81920 * MIB)
#define RESERVED_BYTES (512 * MIB)

struct load {
  long long from_ms, period_ms, busy_ms, memory_mib;
};

struct nvmlDevice_st {
  unsigned minor;
  char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
  char quirks[128];
  struct load loads[MAX_LOADS];
  int load_count;
  long long read_ms;
};

static struct nvmlDevice_st gpus[MAX_GPUS];
static unsigned gpu_count;
static long long loaded_ms;

static long long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static FILE *open_file(const char *format, unsigned minor) {
  char path[4096];
  snprintf(path, sizeof path, format, getenv("FAKE_NVML"), minor);
  return fopen(path, "re");
}

static int has(nvmlDevice_t gpu, const char *quirk) { return strstr(gpu->quirks, quirk) != NULL; }

/* Reads the files once for a burst of calls, so that a benchmark measures its caller. */
static void refresh(nvmlDevice_t gpu) {
  if (now_ms() - gpu->read_ms < 10) return;
  gpu->read_ms = now_ms();
  FILE *file = open_file("%s/quirks.%u", gpu->minor);
  if (!file || !fgets(gpu->quirks, sizeof gpu->quirks, file)) gpu->quirks[0] = 0;
  if (file) fclose(file);
  gpu->load_count = 0;
  if (!(file = open_file("%s/load.%u", gpu->minor))) return;
  struct load next;
  while (gpu->load_count < MAX_LOADS && fscanf(file, "%lld %lld %lld %lld", &next.from_ms,
                                               &next.period_ms, &next.busy_ms, &next.memory_mib) == 4) {
    while (gpu->load_count && gpu->loads[gpu->load_count - 1].from_ms > next.from_ms) gpu->load_count--;
    gpu->loads[gpu->load_count++] = next;
  }
  fclose(file);
}

static nvmlReturn_t enter(nvmlDevice_t gpu, const char *unsupported_with) {
  for (refresh(gpu); has(gpu, "hang"); refresh(gpu)) usleep(50000);
  if (has(gpu, "crash")) abort();
  if (has(gpu, "lost")) return NVML_ERROR_GPU_IS_LOST;
  return unsupported_with && has(gpu, unsupported_with) ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

#define ENTER(gpu, unsupported_with)                    \
  do {                                                  \
    nvmlReturn_t status = enter(gpu, unsupported_with); \
    if (status != NVML_SUCCESS) return status;          \
  } while (0)

static long long busy_until_ms(nvmlDevice_t gpu, long long time_ms) {
  long long busy_ms = 0;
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

static unsigned percent(nvmlDevice_t gpu, long long window) {
  static const unsigned nonsense[] = {50, 50, 4294967295u, 50, 150000};
  if (has(gpu, "nonsense")) return nonsense[window % 5];
  long long end_ms = window * WINDOW_MS;
  long long busy_ms = busy_until_ms(gpu, end_ms) - busy_until_ms(gpu, end_ms - WINDOW_MS);
  return (busy_ms * 100 + WINDOW_MS / 2) / WINDOW_MS;
}

static unsigned long long used_bytes(nvmlDevice_t gpu) {
  int i = gpu->load_count;
  while (i > 0 && gpu->loads[i - 1].from_ms > now_ms()) i--;
  return i ? gpu->loads[i - 1].memory_mib * MIB : 0;
}

nvmlReturn_t nvmlInit(void) {
  puts("a banner, as some drivers print");
  fflush(stdout);
  FILE *file = getenv("FAKE_NVML") ? open_file("%s/gpus", 0) : NULL;
  if (!file) return NVML_ERROR_DRIVER_NOT_LOADED;
  struct stat written;
  fstat(fileno(file), &written);
  loaded_ms = written.st_mtime * 1000LL;
  while (gpu_count < MAX_GPUS &&
         fscanf(file, "%u %95s", &gpus[gpu_count].minor, gpus[gpu_count].uuid) == 2)
    gpu_count++;
  fclose(file);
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
  return copy(name, length, "Simulated H100");
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t gpu, unsigned *minor) {
  *minor = gpu->minor;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t gpu, nvmlUtilization_t *rates) {
  ENTER(gpu, "no-utilization");
  rates->gpu = percent(gpu, now_ms() / WINDOW_MS);
  rates->memory = rates->gpu / 2;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t gpu, nvmlSamplingType_t type,
                                  unsigned long long last_seen_us, nvmlValueType_t *value_type,
                                  unsigned *count, nvmlSample_t *samples) {
  ENTER(gpu, "no-ring");
  ENTER(gpu, "no-utilization");
  if (type != NVML_GPU_UTILIZATION_SAMPLES && type != NVML_MEMORY_UTILIZATION_SAMPLES)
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
    samples[filled++].sampleValue.uiVal =
        percent(gpu, window) / (type == NVML_GPU_UTILIZATION_SAMPLES ? 1 : 2);
  }
  *value_type = NVML_VALUE_TYPE_UNSIGNED_INT;
  *count = filled;
  return filled ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t gpu, unsigned long long *millijoules) {
  ENTER(gpu, "no-energy");
  long long now = now_ms();
  *millijoules = 60 * (now - loaded_ms) + 300 * busy_until_ms(gpu, now);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t gpu, unsigned *milliwatts) {
  ENTER(gpu, NULL);
  long long now = now_ms();
  *milliwatts = 60000 + 300 * (busy_until_ms(gpu, now) - busy_until_ms(gpu, now - 1000));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t gpu, unsigned *milliwatts) {
  ENTER(gpu, NULL);
  *milliwatts = 400000;
  return NVML_SUCCESS;
}

/* A card under load is at its power cap, which is no fault. */
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t gpu, unsigned long long *reasons) {
  ENTER(gpu, "old");
  *reasons = nvmlClocksEventReasonSwPowerCap;
  if (has(gpu, "hot")) *reasons |= nvmlClocksEventReasonSwThermalSlowdown;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t gpu, nvmlMemory_v2_t *memory) {
  ENTER(gpu, "old");
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->total = TOTAL_BYTES;
  memory->reserved = RESERVED_BYTES;
  memory->used = used_bytes(gpu);
  memory->free = TOTAL_BYTES - RESERVED_BYTES - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t gpu, nvmlMemory_t *memory) {
  ENTER(gpu, NULL);
  memory->total = TOTAL_BYTES;
  memory->used = used_bytes(gpu) + RESERVED_BYTES;
  memory->free = TOTAL_BYTES - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t gpu, nvmlTemperature_t *temperature) {
  ENTER(gpu, "old");
  if (temperature->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  if (temperature->sensorType != NVML_TEMPERATURE_GPU) return NVML_ERROR_INVALID_ARGUMENT;
  temperature->temperature = 40 + gpu->minor;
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

/* The header gives this name to the newest version, and the driver still has the first under it. */
#undef nvmlDeviceGetComputeRunningProcesses
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t gpu, unsigned *count,
                                                  nvmlProcessInfo_v1_t *processes) {
  ENTER(gpu, NULL);
  FILE *file = open_file("%s/pids.%u", gpu->minor);
  unsigned filled = 0;
  for (unsigned pid; file && filled < *count && fscanf(file, "%u", &pid) == 1;) {
    if (getsid(pid) >= 0) processes[filled++] = (nvmlProcessInfo_v1_t){pid, used_bytes(gpu)};
  }
  if (file) fclose(file);
  *count = filled;
  return NVML_SUCCESS;
}
