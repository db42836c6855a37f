/** The server, and how its parts are put together. */
@NullMarked
package org.gpuacct.server;

import org.jspecify.annotations.NullMarked;
