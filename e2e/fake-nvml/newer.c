/* The part of the stand-in that old drivers lack: MIG, GPM, events and the later versions of calls. */

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t gpu, unsigned long long *reasons) {
  return slowdowns(gpu, reasons);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t gpu, nvmlMemory_v2_t *memory) {
  ENTER(gpu, "unified");
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->total = total_bytes(gpu);
  memory->reserved = RESERVED_BYTES;
  memory->used = all_used_bytes(gpu);
  memory->free = memory->total - RESERVED_BYTES - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t gpu, nvmlTemperature_t *temperature) {
  ENTER(gpu, NULL);
  if (temperature->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  if (temperature->sensorType != NVML_TEMPERATURE_GPU) return NVML_ERROR_INVALID_ARGUMENT;
  temperature->temperature = has(gpu, "nonsense") ? 4000 : 40 + gpu->minor;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses(nvmlDevice_t gpu, unsigned *count,
                                                     nvmlProcessInfo_v1_t *processes) {
  ENTER(gpu, NULL);
  *count = has(gpu, "mps") ? list_workers(gpu, *count, processes) : 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetProcessesUtilizationInfo(nvmlDevice_t gpu, nvmlProcessesUtilizationInfo_t *info) {
  if (info->version != nvmlProcessesUtilizationInfo_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  if (info->processSamplesCount < MAX_WORK) return NVML_ERROR_INSUFFICIENT_SIZE;
  nvmlProcessUtilizationSample_t samples[MAX_WORK];
  nvmlReturn_t status = list_work(gpu, samples, &info->processSamplesCount, info->lastSeenTimeStamp);
  for (unsigned i = 0; status == NVML_SUCCESS && i < info->processSamplesCount; i++) {
    info->procUtilArray[i] = (nvmlProcessUtilizationInfo_v1_t){.timeStamp = samples[i].timeStamp,
                                                               .pid = samples[i].pid,
                                                               .smUtil = samples[i].smUtil,
                                                               .memUtil = 99,
                                                               .decUtil = samples[i].decUtil};
  }
  return status;
}

nvmlReturn_t nvmlDeviceGetNumaNodeId(nvmlDevice_t gpu, unsigned *node) {
  ENTER(gpu, NULL);
  *node = 1 + gpu->minor;
  return has(gpu, "numa") ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t gpu, unsigned *current, unsigned *pending) {
  ENTER(gpu, NULL);
  *current = *pending = is_sliced(gpu) ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t gpu, unsigned *count) {
  ENTER(gpu, NULL);
  *count = MAX_SLICES;
  return NVML_SUCCESS;
}

/* Every other place is empty, while there is room for that. */
nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t gpu, unsigned index, nvmlDevice_t *slice) {
  ENTER(gpu, NULL);
  int step = gpu->slice_count > 4 || has(gpu, "no-gaps") ? 1 : 2;
  if (index % step || (int)index / step >= gpu->slice_count) return NVML_ERROR_NOT_FOUND;
  *slice = &gpu->slices[index / step];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t slice, unsigned *id) {
  *id = slice->instance;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t slice, unsigned *id) {
  *id = slice->compute;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetAttributes(nvmlDevice_t slice, nvmlDeviceAttributes_t *attributes) {
  *attributes = (nvmlDeviceAttributes_t){.multiprocessorCount = 16 * slice->compute_size,
                                         .gpuInstanceSliceCount = slice->size,
                                         .computeInstanceSliceCount = slice->compute_size,
                                         .memorySizeMB = total_bytes(slice) / MIB};
  return NVML_SUCCESS;
}

struct nvmlGpmSample_st {
  long long at_ms;
  double busy_ms;
  int has_small_kernels, decodes;
};

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t gpu, nvmlGpmSupport_t *support) {
  ENTER(gpu, NULL);
  if (support->version != NVML_GPM_SUPPORT_VERSION) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  support->isSupportedDevice = !has(gpu, "no-gpm");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample) {
  *sample = calloc(1, sizeof **sample);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample) {
  free(sample);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t gpu, nvmlGpmSample_t sample) {
  ENTER(gpu, "no-gpm");
  long long now = now_ms();
  *sample = (struct nvmlGpmSample_st){now, busy_until_ms(gpu, now), has(gpu, "small-kernels"), has(gpu, "decodes")};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t gpu, unsigned instance, nvmlGpmSample_t sample) {
  ENTER(gpu, "no-gpm");
  for (int i = 0; i < gpu->slice_count; i++) {
    if (gpu->slices[i].instance == instance) return nvmlGpmSampleGet(&gpu->slices[i], sample);
  }
  return NVML_ERROR_INVALID_ARGUMENT;
}

/* Kernels fill 80 % of the SMs and 40 % of the tensor cores, or if they are small 2 % and none.
   Each percent of busy time moves so many MiB a second. */
nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *get) {
  if (get->version != NVML_GPM_METRICS_GET_VERSION) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  long long span_ms = get->sample2->at_ms - get->sample1->at_ms;
  if (span_ms <= 100) return NVML_ERROR_INVALID_ARGUMENT;
  double busy = (get->sample2->busy_ms - get->sample1->busy_ms) * 100 / span_ms;
  int is_small = get->sample2->has_small_kernels;
  for (nvmlGpmMetric_t *metric = get->metrics; metric < get->metrics + get->numMetrics; metric++) {
    double part = metric->metricId == NVML_GPM_METRIC_GRAPHICS_UTIL     ? 1
                  : metric->metricId == NVML_GPM_METRIC_SM_UTIL         ? (is_small ? 0.02 : 0.8)
                  : metric->metricId == NVML_GPM_METRIC_ANY_TENSOR_UTIL ? (is_small ? 0 : 0.4)
                  : metric->metricId == NVML_GPM_METRIC_DRAM_BW_UTIL    ? 0.5
                  : metric->metricId == NVML_GPM_METRIC_SM_OCCUPANCY    ? (is_small ? 0.01 : 0.3)
                  : metric->metricId == NVML_GPM_METRIC_FP64_UTIL       ? 0.01
                  : metric->metricId == NVML_GPM_METRIC_FP32_UTIL       ? (is_small ? 0.01 : 0.1)
                  : metric->metricId == NVML_GPM_METRIC_FP16_UTIL       ? 0.02
                  : metric->metricId == NVML_GPM_METRIC_PCIE_TX_PER_SEC ? 1
                  : metric->metricId == NVML_GPM_METRIC_PCIE_RX_PER_SEC ? 3
                  : metric->metricId == NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC ? 20
                  : metric->metricId == NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC ? 30
                                                                        : -1;
    if (get->sample2->decodes && part > 0) part = 0;
    if (metric->metricId == NVML_GPM_METRIC_NVDEC_1_UTIL) part = get->sample2->decodes;
    metric->nvmlReturn = part < 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
    metric->value = busy * part;
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set) {
  *set = calloc(1, sizeof **set);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t gpu, unsigned long long types, nvmlEventSet_t set) {
  ENTER(gpu, NULL);
  if (types != nvmlEventTypeXidCriticalError) return NVML_ERROR_NOT_SUPPORTED;
  FILE *file = open_file("xids.", gpu);
  if (file) fseek(file, 0, SEEK_END);
  *set = (struct nvmlEventSet_st){gpu, file ? ftell(file) : 0};
  if (file) fclose(file);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait(nvmlEventSet_t set, nvmlEventData_t *event, unsigned timeout_ms) {
  FILE *file = open_file("xids.", set->gpu);
  int instance, is_new = file && fseek(file, set->told_bytes, SEEK_SET) == 0 &&
                         fscanf(file, "%llu %d", &event->eventData, &instance) == 2;
  if (is_new) {
    set->told_bytes = ftell(file);
    event->device = instance == -2 ? &gpus[0] : set->gpu;
    event->eventType = nvmlEventTypeXidCriticalError;
    event->gpuInstanceId = event->computeInstanceId = instance;
  } else if (timeout_ms) {
    usleep(timeout_ms * 1000);
  }
  if (file) fclose(file);
  return is_new ? NVML_SUCCESS : NVML_ERROR_TIMEOUT;
}
