use vitric::kernel;

#[allow(non_upper_case_globals)]
const zero: u32 = 0;

#[kernel]
fn is_zero(n: u32) -> u32 {
    match n {
        zero => 1,
        _ => 0,
    }
}

fn main() {}
