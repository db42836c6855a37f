/** The server's routes, as the commands use them. */
@NullMarked
package org.gpuacct.protocol.api;

import org.jspecify.annotations.NullMarked;
