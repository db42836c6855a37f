/** Reading GPUs. Each vendor has a package, named in {@link org.gpuacct.gpus.Vendors} alone. */
@NullMarked
package org.gpuacct.gpus;

import org.jspecify.annotations.NullMarked;
