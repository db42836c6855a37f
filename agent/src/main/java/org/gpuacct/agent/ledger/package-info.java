/** Knowing which job holds which GPU. */
@NullMarked
package org.gpuacct.agent.ledger;

import org.jspecify.annotations.NullMarked;
