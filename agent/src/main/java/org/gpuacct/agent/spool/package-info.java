/** Keeping batches on the node until the server has committed them. */
@NullMarked
package org.gpuacct.agent.spool;

import org.jspecify.annotations.NullMarked;
