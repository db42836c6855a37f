/** Turning readings into samples. */
@NullMarked
package org.gpuacct.agent.sampler;

import org.jspecify.annotations.NullMarked;
