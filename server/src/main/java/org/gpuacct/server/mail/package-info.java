/** Delivering messages to users and admins, by mail and to a webhook. */
@NullMarked
package org.gpuacct.server.mail;

import org.jspecify.annotations.NullMarked;
