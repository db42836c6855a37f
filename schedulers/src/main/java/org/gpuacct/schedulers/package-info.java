/**
 * What gpuacct needs of a scheduler. Each has a package, named in {@link
 * org.gpuacct.schedulers.Schedulers} alone.
 */
@NullMarked
package org.gpuacct.schedulers;

import org.jspecify.annotations.NullMarked;
