/*
 * A stand-in for libze_loader.so.1, compiled against Intel's header so that a wrong layout, constant
 * or symbol in the binding fails a test. The folder named by FAKE_LEVEL_ZERO describes the node:
 *
 *   cards           a line for each card: BUS TILES, where 0 tiles is a card that has none
 *   load.CARD-TILE  PERCENT MEMORY_MIB, which must not change while it is read. A card draws 300 W,
 *                   of which each tile counts 100 W.
 *   pids.CARD       the ids of the processes that use it, each with 64 MiB
 *   quirks.CARD     any of: lost, unprivileged, integrated, hot, decodes (its load runs on a video
 *                   engine alone)
 *
 * With OLD_LOADER it lacks zesInit, and Sysman works only as a part of the core.
 */
#include <level_zero/zes_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_CARDS 8
#define MAX_PARTS 16
#define MIB (1ULL << 20)
#define TILE_BYTES (65536 * MIB)
#define WHOLE_CARD -1

/* Every handle points to one of these. */
struct part {
  int card, tile, type;
};

enum kind { ENGINE, MEMORY, POWER, TEMPERATURE, FREQUENCY, KINDS };

static struct card {
  struct part self, parts[KINDS][MAX_PARTS];
  unsigned bus, tiles, counts[KINDS];
} cards[MAX_CARDS];
static unsigned card_count;

static uint64_t now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

static FILE *open_file(const char *format, int card, int tile) {
  char path[4096];
  snprintf(path, sizeof path, format, getenv("FAKE_LEVEL_ZERO"), card, tile < 0 ? 0 : tile);
  return fopen(path, "re");
}

static int has(const struct part *part, const char *quirk) {
  char quirks[128] = "";
  FILE *file = open_file("%s/quirks.%d", part->card, 0);
  if (file && !fgets(quirks, sizeof quirks, file)) quirks[0] = 0;
  if (file) fclose(file);
  return strstr(quirks, quirk) != NULL;
}

static void read_load(const struct part *part, unsigned *percent, unsigned *mib) {
  FILE *file = open_file("%s/load.%d-%d", part->card, part->tile);
  if (!file || fscanf(file, "%u %u", percent, mib) != 2) *percent = *mib = 0;
  if (file) fclose(file);
}

#define ENTER(handle)                             \
  const struct part *part = (const void *)handle; \
  if (has(part, "lost")) return ZE_RESULT_ERROR_DEVICE_LOST

#define DESCRIBE(handle, properties, struct_type)                                                      \
  ENTER(handle);                                                                                       \
  if (properties->stype != struct_type || properties->pNext) return ZE_RESULT_ERROR_INVALID_ARGUMENT; \
  properties->onSubdevice = part->tile != WHOLE_CARD;                                                  \
  properties->subdeviceId = part->tile < 0 ? 0 : part->tile

static void add(struct card *card, enum kind kind, int tile, int type) {
  card->parts[kind][card->counts[kind]++] = (struct part){card->self.card, tile, type};
}

static ze_result_t start(void) {
  FILE *file = getenv("FAKE_LEVEL_ZERO") ? open_file("%s/cards", 0, 0) : NULL;
  if (!file || getenv("ZE_AFFINITY_MASK")) return ZE_RESULT_ERROR_UNINITIALIZED;
  for (struct card *card = cards; card_count < MAX_CARDS && fscanf(file, "%x %u", &card->bus, &card->tiles) == 2; card++) {
    card->self = (struct part){card_count++, WHOLE_CARD, 0};
    add(card, POWER, WHOLE_CARD, 0);
    for (int tile = card->tiles ? 0 : WHOLE_CARD; tile < (int)card->tiles; tile++) {
      add(card, ENGINE, tile, ZES_ENGINE_GROUP_COPY_SINGLE);
      add(card, ENGINE, tile, ZES_ENGINE_GROUP_COMPUTE_ALL);
      add(card, ENGINE, tile, ZES_ENGINE_GROUP_COMPUTE_SINGLE);
      add(card, ENGINE, tile, ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE);
      add(card, MEMORY, tile, 0);
      add(card, POWER, tile, 1);
      add(card, TEMPERATURE, tile, ZES_TEMP_SENSORS_GPU);
      add(card, TEMPERATURE, tile, ZES_TEMP_SENSORS_MEMORY);
      add(card, FREQUENCY, tile, ZES_FREQ_DOMAIN_GPU);
    }
  }
  fclose(file);
  return ZE_RESULT_SUCCESS;
}

/* As the specification has it: a count of 0 asks how many there are. */
static ze_result_t list(const void *first, size_t bytes, unsigned total, uint32_t *count, void *handles) {
  if (*count == 0 || *count > total) *count = total;
  for (unsigned i = 0; handles && i < *count; i++) ((const void **)handles)[i] = (const char *)first + i * bytes;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t list_parts(zes_device_handle_t device, enum kind kind, uint32_t *count, void *handles) {
  ENTER(device);
  struct card *card = &cards[part->card];
  unsigned total = kind == ENGINE && has(part, "unprivileged") ? 0 : card->counts[kind];
  return list(card->parts[kind], sizeof *part, total, count, handles);
}

#ifdef OLD_LOADER
ze_result_t zeInit(ze_init_flags_t flags) {
  const char *hierarchy = getenv("ZE_FLAT_DEVICE_HIERARCHY");
  int has_sysman = getenv("ZES_ENABLE_SYSMAN") && hierarchy && strcmp(hierarchy, "COMPOSITE") == 0;
  return has_sysman && flags == ZE_INIT_FLAG_GPU_ONLY ? start() : ZE_RESULT_ERROR_UNINITIALIZED;
}
#define GETTER(name) ze##name
#else
/* Headers before 1.5 do not declare these three, which are the core's under other names. */
ze_result_t zesInit(uint32_t flags) { return flags == 0 ? start() : ZE_RESULT_ERROR_INVALID_ENUMERATION; }
#define GETTER(name) zes##name
#endif

ze_result_t GETTER(DriverGet)(uint32_t *count, ze_driver_handle_t *drivers) {
  return list(cards, 0, 1, count, drivers);
}

ze_result_t GETTER(DeviceGet)(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
  return list(driver, sizeof *cards, card_count, count, devices);
}

ze_result_t zesDeviceGetProperties(zes_device_handle_t device, zes_device_properties_t *properties) {
  ENTER(device);
  if (properties->stype != ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES ||
      properties->core.stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  /* The same for every card, as in Intel's own sample of xpu-smi. */
  properties->core.uuid = (ze_device_uuid_t){{0x86, 0x80, 0, 0, 0x0a, 0x02}};
  properties->core.flags = has(part, "integrated") ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0;
  properties->numSubdevices = cards[part->card].tiles;
  strcpy(properties->core.name, "Simulated Max");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDevicePciGetProperties(zes_device_handle_t device, zes_pci_properties_t *properties) {
  ENTER(device);
  if (properties->stype != ZES_STRUCTURE_TYPE_PCI_PROPERTIES) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  properties->address = (zes_pci_address_t){.bus = cards[part->card].bus};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumEngineGroups(zes_device_handle_t device, uint32_t *count, zes_engine_handle_t *handles) {
  return list_parts(device, ENGINE, count, handles);
}

ze_result_t zesEngineGetProperties(zes_engine_handle_t engine, zes_engine_properties_t *properties) {
  DESCRIBE(engine, properties, ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES);
  properties->type = part->type;
  return ZE_RESULT_SUCCESS;
}

/* One engine in four computes, and one that copies is always at work. */
ze_result_t zesEngineGetActivity(zes_engine_handle_t engine, zes_engine_stats_t *stats) {
  ENTER(engine);
  unsigned percent, mib;
  read_load(part, &percent, &mib);
  if (has(part, "decodes") != (part->type == ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE)) percent = 0;
  stats->timestamp = now_us();
  stats->activeTime = part->type == ZES_ENGINE_GROUP_COPY_SINGLE   ? stats->timestamp
                      : part->type == ZES_ENGINE_GROUP_COMPUTE_ALL ? stats->timestamp * percent / 400
                                                                   : stats->timestamp * percent / 100;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t *count, zes_mem_handle_t *handles) {
  return list_parts(device, MEMORY, count, handles);
}

ze_result_t zesMemoryGetProperties(zes_mem_handle_t memory, zes_mem_properties_t *properties) {
  DESCRIBE(memory, properties, ZES_STRUCTURE_TYPE_MEM_PROPERTIES);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetState(zes_mem_handle_t memory, zes_mem_state_t *state) {
  ENTER(memory);
  if (state->stype != ZES_STRUCTURE_TYPE_MEM_STATE) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  unsigned percent, mib;
  read_load(part, &percent, &mib);
  state->size = TILE_BYTES;
  state->free = TILE_BYTES - mib * MIB;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumPowerDomains(zes_device_handle_t device, uint32_t *count, zes_pwr_handle_t *handles) {
  return list_parts(device, POWER, count, handles);
}

ze_result_t zesPowerGetProperties(zes_pwr_handle_t power, zes_power_properties_t *properties) {
  DESCRIBE(power, properties, ZES_STRUCTURE_TYPE_POWER_PROPERTIES);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t power, zes_power_energy_counter_t *counter) {
  ENTER(power);
  counter->timestamp = now_us();
  counter->energy = counter->timestamp * (part->type == 0 ? 300 : 100);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumTemperatureSensors(zes_device_handle_t device, uint32_t *count, zes_temp_handle_t *handles) {
  return list_parts(device, TEMPERATURE, count, handles);
}

ze_result_t zesTemperatureGetProperties(zes_temp_handle_t sensor, zes_temp_properties_t *properties) {
  DESCRIBE(sensor, properties, ZES_STRUCTURE_TYPE_TEMP_PROPERTIES);
  properties->type = part->type;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesTemperatureGetState(zes_temp_handle_t sensor, double *celsius) {
  ENTER(sensor);
  *celsius = part->type == ZES_TEMP_SENSORS_GPU ? 61 + part->tile : 90;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumFrequencyDomains(zes_device_handle_t device, uint32_t *count, zes_freq_handle_t *handles) {
  return list_parts(device, FREQUENCY, count, handles);
}

ze_result_t zesFrequencyGetProperties(zes_freq_handle_t domain, zes_freq_properties_t *properties) {
  DESCRIBE(domain, properties, ZES_STRUCTURE_TYPE_FREQ_PROPERTIES);
  properties->type = part->type;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetState(zes_freq_handle_t domain, zes_freq_state_t *state) {
  ENTER(domain);
  if (state->stype != ZES_STRUCTURE_TYPE_FREQ_STATE) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  state->throttleReasons = ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP;
  if (has(part, "hot")) state->throttleReasons |= ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT;
  return ZE_RESULT_SUCCESS;
}

/* The caller has the card open too, and is listed first. */
ze_result_t zesDeviceProcessesGetState(zes_device_handle_t device, uint32_t *count, zes_process_state_t *states) {
  ENTER(device);
  if (has(part, "unprivileged")) return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
  unsigned pids[MAX_PARTS] = {getpid()}, total = 1;
  FILE *file = open_file("%s/pids.%d", part->card, 0);
  while (file && total < MAX_PARTS && fscanf(file, "%u", &pids[total]) == 1) total++;
  if (file) fclose(file);
  if (*count != 0 && *count < total) return ZE_RESULT_ERROR_INVALID_SIZE;
  for (unsigned i = 0; *count != 0 && i < total; i++) {
    if (states[i].stype != ZES_STRUCTURE_TYPE_PROCESS_STATE) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    states[i].processId = pids[i];
    states[i].memSize = 64 * MIB;
  }
  *count = total;
  return ZE_RESULT_SUCCESS;
}
