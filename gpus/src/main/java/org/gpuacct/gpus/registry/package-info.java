/** The list of vendors, which alone names them. */
@NullMarked
package org.gpuacct.gpus.registry;

import org.jspecify.annotations.NullMarked;
