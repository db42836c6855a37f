/** An agent on simulated GPUs, for the build. */
@NullMarked
package org.gpuacct.agent.simulated;

import org.jspecify.annotations.NullMarked;
