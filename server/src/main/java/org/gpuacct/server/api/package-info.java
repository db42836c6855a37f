/** The HTTP routes, and the sockets on which they are served. */
@NullMarked
package org.gpuacct.server.api;

import org.jspecify.annotations.NullMarked;
