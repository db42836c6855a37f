/** Talking to the server. */
@NullMarked
package org.gpuacct.protocol.client;

import org.jspecify.annotations.NullMarked;
