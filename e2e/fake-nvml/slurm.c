/* The part of the stand-in that only Slurm's own plugin for AutoDetect=nvml calls. */

nvmlReturn_t nvmlShutdown(void) {
  gpu_count = 0;
  return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result) { return result == NVML_SUCCESS ? "Success" : "Refused"; }

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length) { return copy(version, length, "580.65.06"); }

nvmlReturn_t nvmlSystemGetNVMLVersion(char *version, unsigned length) { return copy(version, length, "13.580.65.06"); }

/* NVML numbers the cards in the order of the bus. */
nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t gpu, nvmlPciInfo_t *pci) {
  *pci = (nvmlPciInfo_t){.bus = 0x10 + (unsigned)(gpu - gpus)};
  snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, pci->domain, pci->bus, pci->device);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCpuAffinity(nvmlDevice_t gpu, unsigned words, unsigned long *cpus) {
  ENTER(gpu, NULL);
  memset(cpus, 0, words * sizeof *cpus);
  for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) cpus[cpu / 64] |= 1UL << cpu % 64;
  return NVML_SUCCESS;
}

/* These take whatever the header says, and look at none of it. */
static nvmlReturn_t not_supported(void) { return NVML_ERROR_NOT_SUPPORTED; }
#define NOT_SUPPORTED(name) \
  nvmlReturn_t refuse_##name(void) __asm__(#name) __attribute__((alias("not_supported")))
NOT_SUPPORTED(nvmlDeviceGetApplicationsClock);
NOT_SUPPORTED(nvmlDeviceSetApplicationsClocks);
NOT_SUPPORTED(nvmlDeviceResetApplicationsClocks);
NOT_SUPPORTED(nvmlDeviceGetSupportedGraphicsClocks);
NOT_SUPPORTED(nvmlDeviceGetSupportedMemoryClocks);
NOT_SUPPORTED(nvmlDeviceGetNvLinkState);
NOT_SUPPORTED(nvmlDeviceGetNvLinkRemotePciInfo_v2);
NOT_SUPPORTED(nvmlDeviceGetComputeRunningProcesses_v3);
NOT_SUPPORTED(nvmlDeviceGetGraphicsRunningProcesses_v3);
