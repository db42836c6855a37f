/** A host with no scheduler. */
@NullMarked
package org.gpuacct.schedulers.local;

import org.jspecify.annotations.NullMarked;
