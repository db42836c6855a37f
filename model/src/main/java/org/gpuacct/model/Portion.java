package org.gpuacct.model;

/**
 * How much of a GPU an allocation holds.
 *
 * @param share 0 where its time counts for another, or its size cannot be told
 * @param lane 0 where it has the GPU to itself. Each of those who share one has a lane of its own,
 *     whose samples are its part of the GPU's. A later allocation may get the same lane
 * @param counted how many of the attempt's GPUs the scheduler counts for it: 0 for the further
 *     slices of a card that was granted as one
 */
public record Portion(double share, int lane, int counted) {
  public static final Portion WHOLE = new Portion(1, 0, 1);

  public boolean isShared() {
    return share < 1;
  }

  public Portion inLane(int number) {
    return new Portion(share, number, counted);
  }
}
