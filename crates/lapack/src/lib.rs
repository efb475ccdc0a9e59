//! Factorizations of matrices, stored as LAPACK stores them. Every matrix is complex, and a real
//! one gives real factors.
//!
//! It is a crate of its own so that faer's generic code is compiled once.

mod elimination;
mod reflectors;
mod spectra;

pub use num_complex::Complex64 as Number;

pub use self::elimination::{lu, solve_tridiagonal};
pub use self::reflectors::{hessenberg, qr, qr_with_pivots, times_q};
pub use self::spectra::{eigen, hermitian_eigen, left_eigenvectors, svd};

pub type Matrix = faer::Mat<Number>;
