/** What waits for a cluster's steward to carry it out. */
@NullMarked
package org.gpuacct.server.outbox;

import org.jspecify.annotations.NullMarked;
