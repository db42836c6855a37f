/** Reading the CSV logs that nvidia-smi writes. */
@NullMarked
package org.gpuacct.cli.log;

import org.jspecify.annotations.NullMarked;
