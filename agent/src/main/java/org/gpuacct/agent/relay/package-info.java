/** Vouches for this host's users, whom the kernel names, to a server on another host. */
@NullMarked
package org.gpuacct.agent.relay;

import org.jspecify.annotations.NullMarked;
