/** Talking to the server. */
@NullMarked
package org.gpuacct.core.client;

import org.jspecify.annotations.NullMarked;
