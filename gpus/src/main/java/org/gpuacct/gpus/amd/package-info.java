/** AMD's cards, read from the amdgpu driver's files alone. */
@NullMarked
package org.gpuacct.gpus.amd;

import org.jspecify.annotations.NullMarked;
