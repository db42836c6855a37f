/** A simulated cluster for the real agent and server to account for. */
@NullMarked
package org.gpuacct.app.demo;

import org.jspecify.annotations.NullMarked;
