; The integer square root, by adding odd numbers:
;   r = 0; s = 1; t = 1
;   while (s <= n) { r = r + 1; t = t + 2; s = s + t }
; For any n >= 0, it ends with r*r <= n < (r+1)*(r+1).
(declare-const n Int)
(declare-const r Int)
(declare-const s Int)
(declare-const t Int)
(define-fun guard () Bool (<= s n))
(define-fun wanted () Bool (and (<= (* r r) n) (< n (* (+ r 1) (+ r 1)))))
