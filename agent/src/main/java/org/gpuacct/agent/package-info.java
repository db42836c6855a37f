/** The daemon on each GPU node, and how its parts are put together. */
@NullMarked
package org.gpuacct.agent;

import org.jspecify.annotations.NullMarked;
