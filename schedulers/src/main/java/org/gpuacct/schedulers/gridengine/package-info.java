/** Son of Grid Engine and its kin. */
@NullMarked
package org.gpuacct.schedulers.gridengine;

import org.jspecify.annotations.NullMarked;
