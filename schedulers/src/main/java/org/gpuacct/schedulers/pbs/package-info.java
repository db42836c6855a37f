/** OpenPBS and PBS Professional. */
@NullMarked
package org.gpuacct.schedulers.pbs;

import org.jspecify.annotations.NullMarked;
