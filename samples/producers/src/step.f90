subroutine advance(n, q)
  integer :: n, j
  real :: q(n), t
  !$omp target map(tofrom: q)
  do j = 1, n
    t = q(j) * 2
    q(j) = q(j) + t
  end do
  !$omp end target
end subroutine
