/** Intel's cards, read through Level Zero's Sysman. */
@NullMarked
package org.gpuacct.gpus.intel;

import org.jspecify.annotations.NullMarked;
