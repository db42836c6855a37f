/** NVIDIA cards, through NVML. */
@NullMarked
package org.gpuacct.gpus.nvidia;

import org.jspecify.annotations.NullMarked;
