/** Each job's running total on this node, for the schedulers that take their records from there. */
@NullMarked
package org.gpuacct.agent.tally;

import org.jspecify.annotations.NullMarked;
