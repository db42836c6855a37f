/** The list of schedulers, which alone names them. */
@NullMarked
package org.gpuacct.schedulers.registry;

import org.jspecify.annotations.NullMarked;
