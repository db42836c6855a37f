/**
 * Kubernetes: pods as jobs, and the cluster's tokens as credentials; see docs/admin/kubernetes.md.
 *
 * <p>Other schedulers' agents lack the client library, so what {@code Kubernetes} makes at once
 * must not name its types.
 */
@NullMarked
package org.gpuacct.schedulers.kubernetes;

import org.jspecify.annotations.NullMarked;
