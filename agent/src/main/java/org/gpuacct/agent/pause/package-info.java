/** Letting go of the drivers for a while. */
@NullMarked
package org.gpuacct.agent.pause;

import org.jspecify.annotations.NullMarked;
