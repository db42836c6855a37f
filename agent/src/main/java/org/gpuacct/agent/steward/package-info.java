/** The one agent of a cluster that asks its controller in bulk. */
@NullMarked
package org.gpuacct.agent.steward;

import org.jspecify.annotations.NullMarked;
