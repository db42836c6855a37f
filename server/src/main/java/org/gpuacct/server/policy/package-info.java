/** Finds idle jobs, warns their owners, and has stewards stop them. */
@NullMarked
package org.gpuacct.server.policy;

import org.jspecify.annotations.NullMarked;
