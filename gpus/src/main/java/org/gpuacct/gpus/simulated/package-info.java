/** GPUs that do not exist, for the demo and for tests. Their names say so. */
@NullMarked
package org.gpuacct.gpus.simulated;

import org.jspecify.annotations.NullMarked;
