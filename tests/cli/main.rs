//! Tests of the program as users run it.

mod folders;
mod layers;
mod mistakes;
mod other_programs;
#[cfg(unix)]
mod resuming;
mod soft_bounds;
mod support;
mod tree_calibration;
mod tree_islands;
mod tutorials;
